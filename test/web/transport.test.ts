import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { ping, type RequestFailure, request } from "../../src/web/transport.js";

/** Each call of fetch, which waits until the test answers it. */
let calls: { path: string; answer: (body: BodyInit, status?: number) => void }[];

beforeEach(() => {
  calls = [];
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  vi.spyOn(globalThis, "fetch").mockImplementation(
    (path, options) =>
      new Promise((resolve, reject) => {
        options?.signal?.addEventListener("abort", () => reject(new Error("aborted")));
        calls.push({ path: path as string, answer: (body, status) => resolve(new Response(body, { status })) });
      }),
  );
});
afterEach(async () => {
  await answeredPing();
  vi.useRealTimers();
});

const sent = (path: string) => calls.filter((call) => call.path === path);

async function answeredPing() {
  const pinged = ping("session");
  calls.at(-1)?.answer("{}");
  await pinged;
  await vi.advanceTimersByTimeAsync(4000);
}

async function silentPing() {
  const pinged = ping("session").catch((error: unknown) => error);
  await vi.advanceTimersByTimeAsync(10_000);
  expect(await pinged).toMatchObject({ code: "no-answer" });
}

test("a question may take minutes, while the server answers pings", async () => {
  const asked = request("slow");
  for (let poll = 0; poll < 60; poll++) await answeredPing();
  expect(sent("slow")).toHaveLength(1);
  sent("slow")[0]?.answer("7");
  expect(await asked).toBe(7);
});

test.each([0, 1])("a question that waited through an outage is sent again, and try %i may answer it", async (which) => {
  const asked = request("held");
  await silentPing();
  await answeredPing();
  await answeredPing();
  expect(sent("held")).toHaveLength(2);
  sent("held")[which]?.answer("7");
  expect(await asked).toBe(7);
});

test("after a long silence, requests give up their connections", async () => {
  const asked = request("dead").catch((error: unknown) => error);
  for (let poll = 0; poll < 4; poll++) await silentPing();
  expect(await asked).toMatchObject({ code: "no-answer", isOutage: true });
});

test("a proxy with no server behind it, and a reply that breaks off, are outages", async () => {
  const asked = ["a", "b", "c"].map((path) => request(path).catch((error: { code: string }) => error.code));
  calls[0]?.answer("<h1>Bad gateway</h1>", 502);
  calls[1]?.answer(new ReadableStream({ pull: (stream) => stream.error(new Error("reset")) }));
  calls[2]?.answer(JSON.stringify({ error: { code: "no-registry", message: "", hint: "" } }), 503);
  expect(await Promise.all(asked)).toEqual(["unreachable", "unreachable", "no-registry"]);
});

test("a proxy that stops waiting leaves a step in doubt, and the server's own refusal does not", async () => {
  const asked = ["a", "b"].map((path) => request(path).catch((error: RequestFailure) => error.leavesDoubt));
  calls[0]?.answer("<h1>Gateway timeout</h1>", 504);
  calls[1]?.answer(JSON.stringify({ error: { code: "step-refused", message: "", hint: "" } }), 409);
  expect(await Promise.all(asked)).toEqual([true, false]);
});

test("a sign-on proxy's redirect is told apart from a server that is down", async () => {
  const blocked = new TypeError("Failed to fetch");
  const mock = vi.mocked(fetch);
  mock.mockRejectedValueOnce(blocked).mockResolvedValueOnce({ type: "opaqueredirect" } as Response);
  await expect(ping("session")).rejects.toMatchObject({ code: "sign-in-needed" });
  mock.mockRejectedValueOnce(blocked).mockRejectedValueOnce(blocked);
  await expect(ping("session")).rejects.toMatchObject({ code: "unreachable" });
});
