import { dotOf } from "../export/graph/dot.js";
import { mermaidOf } from "../export/graph/mermaid.js";
import { type Picture, pictureOf } from "../export/graph/picture.js";
import type { RegistryPlace } from "../model/access.js";
import { DeltaLineageError } from "../model/errors.js";
import { GRAPH_DIRECTIONS, GRAPH_FORMATS, GRAPH_LEVELS, type Graph, type GraphOptions } from "../model/exports.js";
import { oneOf } from "../model/words.js";
import { lineageToDraw } from "./graph-lineage.js";
import type { Read } from "./lineage-questions.js";
import { writeOutput } from "./output-file.js";

const DRAW: Record<NonNullable<GraphOptions["format"]>, (picture: Picture) => string | Promise<string>> = {
  svg: async (picture) => (await import("../export/graph/svg.js")).svgOf(picture),
  mermaid: mermaidOf,
  dot: dotOf,
};

export async function graph(place: RegistryPlace, read: Read, subject: string, options: GraphOptions): Promise<Graph> {
  requireOneOf("format", options.format, GRAPH_FORMATS);
  requireOneOf("level", options.level, GRAPH_LEVELS);
  requireOneOf("direction", options.direction, GRAPH_DIRECTIONS);
  const lineage = await read((reader) => lineageToDraw(reader, subject, options));
  const picture = pictureOf(lineage);
  const text = await DRAW[options.format ?? "mermaid"](picture);
  if (options.output !== undefined) await writeOutput(place, options.output, async (write) => write(text));
  return { text, rows: [...lineage.hops], caveats: [...lineage.caveats], left_out: picture.leftOut };
}

function requireOneOf(name: string, value: string | undefined, choices: readonly string[]): void {
  if (value === undefined || choices.includes(value)) return;
  throw new DeltaLineageError("usage", `A graph's ${name} cannot be "${value}".`, `Use ${oneOf(choices)}.`);
}
