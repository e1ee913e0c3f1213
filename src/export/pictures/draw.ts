import type { RegistryAddress } from "../../core/access.js";
import { writeOutput } from "../output-file.js";
import { dotOf } from "./dot.js";
import { lineageToDraw } from "./lineage.js";
import { mermaidOf } from "./mermaid.js";
import { type Picture, pictureOf } from "./picture.js";
import type { Graph, GraphOptions } from "../types.js";
import type { Read } from "../../registry/snapshots/reader.js";

const DRAW: Record<NonNullable<GraphOptions["format"]>, (picture: Picture) => string | Promise<string>> = {
  svg: async (picture) => (await import("./svg.js")).svgOf(picture),
  mermaid: mermaidOf,
  dot: dotOf,
};

export async function graph(
  address: RegistryAddress,
  read: Read,
  subject: string,
  options: GraphOptions,
): Promise<Graph> {
  const lineage = await read((reader) => lineageToDraw(reader, subject, options));
  const picture = pictureOf(lineage);
  const text = await DRAW[options.format ?? "mermaid"](picture);
  if (options.output !== undefined) await writeOutput(address, options.output, async (write) => write(text));
  return { text, rows: lineage.rows, caveats: [...lineage.caveats], left_out: picture.leftOut };
}
