import type { Affected, Risk } from "./types.js";

export const EFFECT_WORDS: Readonly<Record<Affected["effect"], string>> = {
  breaks: "breaks",
  "other-data": "gets other data",
  possible: "possibly affected",
};

export function describeRisk({ kind, level, reason, recommendation }: Risk): string {
  return `The ${kind} risk is ${level}: ${reason} ${recommendation}`;
}
