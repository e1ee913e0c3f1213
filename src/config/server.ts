/** The `server` part of the configuration file. */
import { isIP } from "node:net";
import type { z } from "zod";
import type { ServerSettings } from "../server/types.js";
import { issue, listOf, mapping, matching, secretPlace, text, timeout, valueOf } from "./values.js";
import { given, PORT, SWITCH } from "./variables.js";

const token = mapping({
  name: text,
  ...secretPlace,
  sha256: matching("64 hexadecimal digits, as sha256sum prints them", (hash) => /^[\da-f]{64}$/i.test(hash)).optional(),
  read_only: valueOf(SWITCH).optional(),
  events_only: valueOf(SWITCH).optional(),
})
  .refine(
    ({ env, file, sha256 }) => [env, file, sha256].filter(Boolean).length === 1,
    issue("a token needs one source", "Give one of env, file and sha256."),
  )
  .refine(
    ({ read_only, events_only }) => !(read_only && events_only),
    issue("a token with both read_only and events_only could do nothing", "Keep one of them, or make two tokens."),
  );

const network = matching("an address or a network, such as 10.0.4.0/24", (written) => {
  const [, address = "", bits = "1"] = /^([^/]+)(?:\/(\d+))?$/.exec(written) ?? [];
  return isIP(address) !== 0 && Number(bits) <= (isIP(address) === 4 ? 32 : 128);
}).refine(
  (written) => !/\/0+$/.test(written),
  issue("anyone could then claim any name", "Give the proxy's own addresses."),
);

/** People paste the address of the page, so a scheme, port and path are let go. */
const hostName = valueOf({
  expected: "a host's name, such as lineage.example.com",
  read(written) {
    const url = written.includes("://") ? written : `http://${written}`;
    return URL.canParse(url) && !written.includes("*") ? new URL(url).hostname : null;
  },
});

export const SERVER = mapping({
  host: text.optional(),
  port: valueOf(PORT).optional(),
  allowed_hosts: listOf(hostName).optional(),
  query_timeout: timeout.optional(),
  tokens: listOf(token).optional(),
  proxy: mapping({
    user_header: matching("a header's name, such as X-Forwarded-User", (name) => /^[\w-]+$/.test(name)),
    addresses: listOf(network),
    writers: listOf(text).optional(),
  }).optional(),
});

export function serverSettings(server: z.output<typeof SERVER>, resolved: (path: string) => string): ServerSettings {
  const { host, port, proxy } = server;
  return given({
    host,
    port,
    allowedHosts: server.allowed_hosts,
    queryTimeout: server.query_timeout,
    tokens: server.tokens?.map(({ file, read_only = false, events_only, ...rest }) =>
      given({ ...rest, file: file && resolved(file), readOnly: read_only, eventsOnly: events_only }),
    ),
    proxy: proxy && { userHeader: proxy.user_header, addresses: proxy.addresses, writers: proxy.writers ?? [] },
  });
}
