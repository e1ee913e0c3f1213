// Every question at one and ten times each dimension, as a cold command. Alone: node bench/growth.mjs [SCALE [FOLDER]]
// DIMENSIONS=files,readers chooses among them. CPU time is compared, since most of these take less than a second.
import { DAYS, largeRegistry, plan, runAlone } from "./graph-lake.mjs";
import { command } from "./processes.mjs";
import { crawledRegistry, scaled } from "./question-lakes.mjs";

const crawled = (lake, size, latest) => async (folder, scale) => {
  const count = scaled(size, scale);
  const file = await crawledRegistry(folder, lake, count);
  return { file, source: "source", sink: "sink", column: "column_1", latest: latest ?? count - 1, without: ["spread"] };
};

/** Each gives the registry at a scale, and two tables of which one feeds the other. */
const DIMENSIONS = {
  async tables(folder, scale) {
    const { tables, links } = plan(scale);
    const sink = tables.find(({ layer }) => layer === 5);
    const feeder = (table) => tables.find(({ id }) => id === links.find((link) => link.id === table.id).source);
    const file = await largeRegistry(folder, scale);
    // It has tags, but was never crawled and has no files.
    const without = ["status", "diff", "files"];
    return { file, without, source: feeder(feeder(sink)).name, sink: sink.name, column: "c1", latest: DAYS - 1 };
  },
  commits: crawled("merge", 15_000),
  files: crawled("files", 200_000, 19),
  columns: crawled("columns", 2000, 19),
  readers: crawled("readers", 2000, 19),
};

const questions = ({ source, sink, column, latest }) => ({
  who: ["who", sink],
  tables: ["tables"],
  history: ["history", sink, "--limit", "20"],
  describe: ["describe", sink],
  search: ["search", sink],
  status: ["status"],
  problems: ["problems"],
  doctor: ["doctor"],
  insights: ["insights"],
  diff: ["diff", sink, `v${latest - 1}`, `v${latest}`],
  files: ["files", sink],
  "by table": ["lineage", source],
  "by column": ["lineage", `${source}.${column}`],
  "at a time": ["lineage", source, "--at", "2100-01-01"],
  "by version": ["downstream", `${source}@v${latest - 1}`],
  "by version, in ranges": ["upstream", `${sink}@v${latest}`, "--ranges"],
  "by version and column": ["downstream", `${source}@v${latest - 1}`, "--column", column],
  path: ["path", source, sink],
  impact: ["impact", source, "--change", "drop-column", "--column", column],
  taint: ["taint", `${source}@v${latest - 5}`],
  "taint of a column": ["taint", `${source}@v${latest - 5}`, "--column", column],
  blame: ["blame", sink],
  spread: ["spread", "pii"],
});

export async function run({ scale, folder }) {
  const results = [];
  for (const dimension of process.env.DIMENSIONS?.split(",") ?? Object.keys(DIMENSIONS)) {
    const lakes = [await DIMENSIONS[dimension](folder, scale), await DIMENSIONS[dimension](folder, scale / 10)];
    for (const name of Object.keys(questions(lakes[0]))) {
      if (lakes[0].without.includes(name)) continue;
      const ask = (lake) => command([...questions(lake)[name], "--db", lake.file]);
      const [large, small] = [await ask(lakes[0]), await ask(lakes[1])];
      const longer = JSON.stringify(large.rows).length / JSON.stringify(small.rows).length;
      const work = `${name}, ten times the ${dimension} (an answer ${longer.toPrecision(2)} times as long)`;
      results.push({ work, ours: large.cpu, peer: small.cpu, unit: "s of CPU", peerName: "one time" });
    }
  }
  return results;
}

await runAlone(import.meta.url, run);
