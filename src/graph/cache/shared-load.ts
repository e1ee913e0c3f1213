/** A query for a few tables' rows scans as much as one for many, so questions that come together share one. */
export class SharedLoad<Key> {
  private waiting = new Set<Key>();
  private running: Promise<unknown> | null = null;

  /** Returns once nothing is `missing`. `load` may get other questions' keys too, and must keep those where they look. */
  async until(missing: () => Key[], load: (keys: Key[]) => Promise<void>): Promise<void> {
    for (let keys = missing(); keys.length > 0; keys = missing()) {
      if (this.running) {
        for (const key of keys) this.waiting.add(key);
        await this.running;
        continue;
      }
      const loading = load([...new Set([...keys, ...this.waiting])]).finally(() => (this.running = null));
      this.waiting = new Set();
      // One question's failure, such as running out of time, is not another's.
      this.running = loading.catch(() => {});
      await loading;
    }
  }
}
