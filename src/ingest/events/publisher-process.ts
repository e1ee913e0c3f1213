/** The other end of publisher.ts. Each message asks for one round of publishing, or to store one batch. */
import { explained } from "../../core/errors.js";
import { Inbox } from "../../registry/inbox.js";
import { isFaultElsewhere, publishEvents, storeEvents } from "./publish-events.js";
import type { Reply, Request } from "./publisher.js";
import { startWatchdog } from "./watchdog.js";

if (!process.send) throw new Error("This program is started by the server.");

const WAIT_SECONDS = 30 * 60;
const limitTime = startWatchdog();
const reply = (message: Reply): unknown => process.send?.(message, () => {});

const publish = async (request: Request): Promise<void> => {
  const { address, redact } = request;
  const options = { redact, wait: WAIT_SECONDS, limitTime, onNotice: (notice: string) => reply({ notice }) };
  if ("lines" in request) return storeEvents(address, request.lines, request.folder, options);
  const inbox = await Inbox.open(address);
  try {
    await publishEvents(address, inbox, { ...options, isolated: request.isolated });
  } finally {
    inbox.close();
  }
};

process.on("message", (request: Request) => {
  publish(request).then(
    () => reply({ failure: null }),
    (error: unknown) =>
      reply({
        failure: isFaultElsewhere(error)
          ? { code: error.code, message: error.message, hint: error.hint }
          : explained(error),
      }),
  );
});

// A signal to the whole process group is the parent's to act on.
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => {});
// A publish may be killed at any moment, and an exit would wait for the running query.
const die = (): unknown => process.kill(process.pid, "SIGKILL");
process.on("disconnect", die);
if (!process.connected) die();
