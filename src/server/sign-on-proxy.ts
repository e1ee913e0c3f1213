import type { IncomingMessage } from "node:http";
import { BlockList, isIPv6 } from "node:net";
import type { Caller, SignOnProxy } from "./types.js";

const familyOf = (address: string): "ipv4" | "ipv6" => (isIPv6(address) ? "ipv6" : "ipv4");

/** Believes the user header only on a connection from the proxy itself. */
export function proxyCallers({
  userHeader,
  addresses,
  writers,
}: SignOnProxy): (request: IncomingMessage) => Caller | null {
  const trusted = new BlockList();
  for (const [address = "", bits] of addresses.map((network) => network.split("/"))) {
    if (bits === undefined) trusted.addAddress(address, familyOf(address));
    else trusted.addSubnet(address, Number(bits), familyOf(address));
  }
  const writing = new Set(writers.map((name) => name.toLowerCase()));
  return ({ socket: { remoteAddress = "" }, headersDistinct }) => {
    // Of two headers, one is the client's own.
    const [value = "", other] = headersDistinct[userHeader.toLowerCase()] ?? [];
    if (value === "" || other !== undefined || !trusted.check(remoteAddress, familyOf(remoteAddress))) return null;
    // Node reads a header's bytes as Latin-1, and proxies send UTF-8.
    const decoded = Buffer.from(value, "latin1").toString();
    const name = decoded.includes("\uFFFD") ? value : decoded;
    return { name, can_write: writing.has("*") || writing.has(name.toLowerCase()), via: "proxy" };
  };
}
