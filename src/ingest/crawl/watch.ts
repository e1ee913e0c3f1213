import { setTimeout as sleep } from "node:timers/promises";
import type { RegistryPlace } from "../../model/access.js";
import type { CrawlSummary, WatchOptions } from "../../model/crawl.js";
import { hasCode } from "../../model/errors.js";
import { requirePositive, withSetup } from "./crawl.js";
import { pollTables, searchRoots } from "./crawl-pass.js";
import { inScope } from "./crawl-scope.js";
import { loadState } from "./crawl-state.js";
import { type CrawlSetup, Crawler } from "./crawler.js";
import type { KnownTable } from "./known-tables.js";
import { PollSchedule } from "./poll-schedule.js";

/** With no news, a publish only tells `status` that the watch is alive. */
const HEARTBEAT_MS = { least: 60_000, most: 600_000, timesPublish: 100 };
const OUTAGE_PAUSE_MS = 5000;

/** Crawls until the signal. It fails only at its start, or where trying again cannot help. */
export function watch(place: RegistryPlace, roots: readonly string[], options: WatchOptions): Promise<CrawlSummary> {
  requirePositive(options.watchInterval, "between polls");
  requirePositive(options.idleInterval, "between polls");
  return withSetup(place, roots, options, "watch", async (setup) => {
    const watcher = new Watcher(setup, options);
    for (;;) {
      try {
        const summary = await watcher.step();
        if (summary) return summary;
      } catch (error) {
        const mayPass = hasCode(
          error,
          "storage-failed",
          "bad-credentials",
          "access-denied",
          "not-found",
          "registry-busy",
        );
        if (!mayPass || !watcher.hasPublished || setup.signal.aborted) throw error;
        await watcher.recover(error.code, `${error.message} ${error.hint}`);
      }
    }
  });
}

class Watcher {
  private crawler: Crawler | undefined;
  private readonly schedule: PollSchedule<KnownTable>;
  private departed = new Set<KnownTable>();
  private searchedAt = 0;
  private heartbeatAt = 0;
  hasPublished = false;

  constructor(
    private readonly setup: CrawlSetup,
    private readonly options: WatchOptions,
  ) {
    this.schedule = new PollSchedule(options);
  }

  /** One pass, and a publish if it brought news. The last step gives the summary. */
  async step(): Promise<CrawlSummary | null> {
    const { setup, options, schedule } = this;
    const isFirst = !this.crawler || setup.publisher.raced;
    const crawler = isFirst || !this.crawler ? new Crawler(setup, await loadState(setup.place, options)) : this.crawler;
    this.crawler = crawler;

    const start = Date.now();
    const searches = isFirst || this.departed.size > 0 || start >= this.searchedAt + schedule.idleInterval();
    const due = new Set([...schedule.due(start), ...this.departed]);
    const done = await crawler.pass(async (pass) => {
      // A root that is gone, as an unmounted disk is, must not look like dropped tables.
      if (searches && this.hasPublished)
        for (const { location } of setup.scope.roots) await setup.storage.resolveRoot(location);
      if (!searches) return pollTables(pass, [...due]);
      await searchRoots(pass, (table) => isFirst || this.departed.has(table));
      return [];
    }, !this.hasPublished && options.full);
    if (!done) return crawler.publish(this.hasPublished ? "finished" : "interrupted", true);

    this.departed = new Set(done.result);
    if (searches) {
      this.searchedAt = start;
      const { roots } = setup.scope;
      schedule.track(
        crawler.known.all().filter((table) => table.status === "active" && inScope(roots, table.location)),
        start,
      );
    } else {
      schedule.polled(due, start);
    }
    setup.run.checkedAt = Math.min(this.searchedAt, schedule.oldestPoll());
    if (crawler.hasNews() || Date.now() >= this.heartbeatAt) await this.publish(crawler);

    const next =
      this.departed.size > 0
        ? 0
        : Math.min(schedule.nextDue(), this.searchedAt + schedule.idleInterval(), this.heartbeatAt);
    await this.pause(next - Date.now());
    return setup.signal.aborted ? crawler.publish("finished", false) : null;
  }

  /** What was read and not published is read again. */
  async recover(code: string, message: string): Promise<void> {
    this.setup.run.note("failure", "error", `${message} The watch goes on.`, { code });
    this.crawler = undefined;
    await this.pause(Math.max(OUTAGE_PAUSE_MS, this.schedule.idleInterval() / 10));
  }

  private async publish(crawler: Crawler): Promise<void> {
    const start = Date.now();
    await crawler.publish("running", false);
    this.hasPublished = true;
    const { least, most, timesPublish } = HEARTBEAT_MS;
    this.heartbeatAt = Date.now() + Math.min(most, Math.max(least, timesPublish * (Date.now() - start)));
  }

  private async pause(milliseconds: number): Promise<void> {
    await sleep(Math.max(0, milliseconds), null, { signal: this.setup.signal }).catch(() => {});
  }
}
