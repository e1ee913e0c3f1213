import { once } from "node:events";
import { type Command, InvalidArgumentError } from "commander";
import { given, PORT } from "../../config/variables.js";
import { DEFAULT_PORT } from "../../server/types.js";
import { type CommonOptions, configurationOf, defineCommand, registryOf } from "../command.js";
import { log, print, setLogFormat } from "../output/print.js";
import { stopOnSignals } from "../signals.js";
import { logFormatOption } from "../values.js";

interface ServeFlags extends CommonOptions {
  readonly port?: number;
  readonly host?: string;
  readonly logFormat?: "text" | "json";
}

export function addCommands(program: Command): void {
  defineCommand(program, "serve", "start the explorer for a browser, and the HTTP API", "serve --port 8080")
    .option("--port <port>", `the port; 0 takes any free one (default: ${DEFAULT_PORT})`, port)
    .option(
      "--host <address>",
      "the address to listen on; any except loopback needs sign-in configured (default: 127.0.0.1)",
    )
    .addOption(logFormatOption())
    .action(async (flags: ServeFlags) => {
      const [configuration, { serve }] = await Promise.all([configurationOf(flags), import("../../server/serve.js")]);
      setLogFormat(flags.logFormat ?? configuration.logFormat);
      const { signal } = stopOnSignals();
      const server = await serve({
        ...configuration.server,
        ...given({ port: flags.port, host: flags.host }),
        address: { file: registryOf(flags).file, access: flags.registry?.access, onNotice: log },
        redact: configuration.redact,
        changes: configuration.changes,
        log,
      });
      const { url } = server;
      print(flags.format, { rows: [{ url }], lines: () => [`The explorer is at ${url} until Ctrl+C.`] });
      if (!signal.aborted) await once(signal, "abort");
      await server.close();
    });
}

function port(text: string): number {
  const number = PORT.read(text);
  if (number === null) throw new InvalidArgumentError(`Give ${PORT.expected}.`);
  return number;
}
