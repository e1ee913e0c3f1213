import fc from "fast-check";
import { expect, test } from "vitest";
import { widestReach } from "../../src/questions/insights/widest-reach.js";

const KEYS = Array.from("abcdefghijkl");
const pace = { isDue: () => false } as never;

test("the widest reach is that of a plain walk from every node, in graphs with cycles too", async () => {
  const key = fc.constantFrom(...KEYS);
  const graphs = fc.uniqueArray(fc.record({ source: key, target: key }), {
    selector: ({ source, target }) => source + target,
    maxLength: 18,
    size: "max",
  });
  await fc.assert(
    fc.asyncProperty(graphs, fc.subarray(KEYS), async (links, keys) => {
      const readersOf = (node: string) =>
        links.flatMap(({ source, target }) => (source === node && target !== node ? target : []));
      const expected = keys.map((start) => {
        const reached = new Set([start]);
        for (const node of reached) for (const reader of readersOf(node)) reached.add(reader);
        return { candidate: { key: start }, all: reached.size - 1, direct: readersOf(start).length };
      });
      const candidates = expected.map(({ candidate }) => candidate);
      expect(await widestReach(links, candidates, 3, pace)).toMatchObject(
        expected
          .filter(({ all }) => all > 0)
          .sort((a, b) => b.all - a.all)
          .slice(0, 3),
      );
    }),
    { seed: 1, numRuns: 300 },
  );
});
