"""Writes reference.json from sentence-transformers: pip install sentence-transformers, then run this."""

import base64
import json
import pathlib

import sentence_transformers as st

LONG = " ".join(f"On day {i} the ferry left pier {i % 7} with {i * 13} crates of naïve café pottery." for i in range(40))
EMBEDDED = [
    "",
    "Hi",
    "Alice prefers aisle seats on long flights.",
    "Crème brûlée à São Paulo; Ångström, Straße, İstanbul, Łódź, Việt Nam",
    "東京タワーは高いです。我喜欢吃北京烤鸭，서울에서 만나요",
    "ΟΔΥΣΣΕΥΣ Привет, мир! مَرْحَبًا שָׁלוֹם नमस्ते สวัสดี",
    'git commit -m "fix: a+b<=c" && curl https://example.com/?q=$HOME 👍🏽',
    LONG,
]
TOKENIZED = [
    "cre\u0300me bru\u0302le\u0301e",
    "a\x00b\ufffdc\u200bd\u00ade\x0bf\x85g\ue000h \ufeffi",
    "tab\tline\r\nnbsp\u00a0wide\u3000sep\u2028end",
    "x" * 100 + " " + "x" * 101,
    "known☃\U0001f9ffknown unaffable ##ing",
    "“Don’t”—she said… ¿qué? €5 ±2° ½ ﬁn ＡＢＣ ™ `a`^b|c~",
    "豈 \uf900 㐀 \U00020000\U0002a700 々〇 ｶﾞ がぎ",
    "ǅ ẞ ſ K Å ≠ \u037e \u1fef",
]
PAIRS = [
    ("Which seat does Alice like?", EMBEDDED[2]),
    ("Which seat does Alice like?", EMBEDDED[6]),
    ("Où manger une crème brûlée ?", EMBEDDED[3]),
    ("北京烤鸭", EMBEDDED[4]),
    ("How many crates left on day 3?", LONG),
]

embedder = st.SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")
reranker = st.CrossEncoder("cross-encoder/ms-marco-MiniLM-L6-v2", device="cpu")
texts = EMBEDDED + TOKENIZED
rows = [{"text": text, "ids": embedder.tokenizer(text, add_special_tokens=False)["input_ids"]} for text in texts]
for row, vector in zip(rows, embedder.encode(EMBEDDED)):
    row["vector"] = base64.b64encode(vector.astype("<f4").tobytes()).decode()
pairs = [
    {"query": query, "text": texts.index(text), "score": float(score)}
    for (query, text), score in zip(PAIRS, reranker.predict(PAIRS))
]


def lines(items):
    return "[\n" + ",\n".join(json.dumps(item, separators=(",", ":")) for item in items) + "\n]"


pathlib.Path(__file__).with_name("reference.json").write_text(
    f'{{"made_with":"sentence-transformers {st.__version__}",\n"texts":{lines(rows)},\n"pairs":{lines(pairs)}}}\n'
)
