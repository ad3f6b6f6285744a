// LangGraph's filters and namespace patterns.
import type { MatchCondition } from "@langchain/langgraph-checkpoint";
import { InvalidError } from "../errors.js";
import { isObject } from "../json.js";

export type Test = (value: unknown) => boolean;

const OPERATORS = new Map<string, (value: unknown, operand: unknown) => boolean>([
  ["$eq", (value, operand) => value === operand],
  ["$ne", (value, operand) => value !== operand],
  ["$gt", (value, operand) => Number(value) > Number(operand)],
  ["$gte", (value, operand) => Number(value) >= Number(operand)],
  ["$lt", (value, operand) => Number(value) < Number(operand)],
  ["$lte", (value, operand) => Number(value) <= Number(operand)],
  ["$in", (value, operand) => Array.isArray(operand) && operand.includes(value)],
  ["$nin", (value, operand) => !(Array.isArray(operand) && operand.includes(value))],
]);

/** Compiles a filter, so that a mistake in it throws even when there is nothing to match. */
export function fieldsTest(filter: Record<string, unknown>): Test {
  const tests = Object.entries(filter).map(([name, wanted]) => [name, compile(wanted)] as const);
  return (value) => isObject(value) && tests.every(([name, test]) => test(value[name]));
}

function compile(wanted: unknown): Test {
  // InMemoryStore compares objects and arrays by identity, which nothing stored keeps. These match by content, as in Python.
  if (wanted instanceof Date) return compile(wanted.toJSON());
  if (Array.isArray(wanted)) {
    const each = wanted.map(compile);
    return (value) => Array.isArray(value) && value.length === each.length && each.every((test, i) => test(value[i]));
  }
  if (!isObject(wanted)) return (value) => value === wanted;
  const names = Object.keys(wanted);
  if (names.length && !names.some((name) => name.startsWith("$"))) return fieldsTest(wanted);
  const tests = names.map((name): Test => {
    const operator = OPERATORS.get(name);
    if (!operator) throw new InvalidError(`the filter's operator ${name} is unknown; use one of ${[...OPERATORS.keys()].join(", ")}`);
    return (value) => operator(value, wanted[name]);
  });
  return (value) => tests.every((test) => test(value));
}

export function meets(namespace: string[], { matchType, path }: MatchCondition): boolean {
  if (matchType !== "prefix" && matchType !== "suffix") {
    throw new InvalidError(`the match type ${matchType} is unknown; use prefix or suffix`);
  }
  const start = matchType === "prefix" ? 0 : namespace.length - path.length;
  return path.length <= namespace.length && path.every((label, i) => label === "*" || label === namespace[start + i]);
}
