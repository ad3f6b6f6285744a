// Vectors from the application's own embedder.
import { InMemoryStore, type IndexConfig, type PutOperation } from "@langchain/langgraph-checkpoint";

/** A memory has one vector, so an item's fields are embedded as one text. */
export async function vectors(index: IndexConfig | undefined, puts: PutOperation[]): Promise<(number[] | undefined)[]> {
  if (!index) return [];
  const texts = await Promise.all(puts.map((put) => indexedText(index, put)));
  const distinct = [...new Set(texts.filter(Boolean))];
  const made = distinct.length ? await index.embeddings.embedDocuments(distinct) : [];
  const byText = new Map(distinct.map((text, i) => [text, made[i] && Array.from(made[i])]));
  return texts.map((text) => byText.get(text));
}

/** LangGraph does not export its full reader of field paths, so this listens to what its own store would embed. */
async function indexedText(index: IndexConfig, put: PutOperation): Promise<string> {
  let heard: string[] = [];
  const embedDocuments = async (texts: string[]) => (heard = texts).map((): number[] => []);
  const embeddings = { embedDocuments } as IndexConfig["embeddings"];
  await new InMemoryStore({ index: { ...index, embeddings } }).batch([put]);
  return heard.join("\n");
}
