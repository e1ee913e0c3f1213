import { keepPreviousData, QueryClient, useQuery, type UseQueryResult } from "@tanstack/react-query";
import type { Failure } from "../server/types.js";
import { type Parameters, searchOf } from "./address.js";

export class RequestFailure extends Error {
  constructor(
    readonly code: string,
    message: string,
    readonly hint: string,
  ) {
    super(message);
  }
}

/** An answer holds until the next publish, which the session's poll notices. */
export const answers = new QueryClient({
  defaultOptions: {
    queries: { staleTime: Number.POSITIVE_INFINITY, retry: false, networkMode: "always" },
    mutations: { networkMode: "always" },
  },
});

/** `path` is relative, such as `api/v1/who`. */
export async function request<Result>(path: string, options: RequestInit = {}): Promise<Result> {
  const response = await fetch(path, options).catch((error: unknown) => {
    if (options.signal?.aborted) throw error;
    throw new RequestFailure(
      "unreachable",
      "The server cannot be reached.",
      "Check that `delta-lineage serve` is still running.",
    );
  });
  const body: unknown = await response.json().catch(() => undefined);
  if (response.ok && body !== undefined) return body as Result;
  const { error } = (body ?? {}) as Partial<Failure>;
  throw error?.code
    ? new RequestFailure(error.code, error.message, error.hint)
    : new RequestFailure(
        "unexpected",
        `Something in front of the server answered with status ${response.status}.`,
        "Reload the page.",
      );
}

export function post<Result>(path: string, body: object): Promise<Result> {
  return request(path, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });
}

export type Asked<Result> = UseQueryResult<Result, RequestFailure>;

/** Null parameters ask nothing. With `keep`, the last answer stays until the next has come. */
export function useAnswer<Result>(
  path: string,
  parameters: Parameters | null = {},
  { keep = false } = {},
): Asked<Result> {
  const url = parameters && path + searchOf(parameters);
  return useQuery<Result, RequestFailure>({
    queryKey: ["answer", url],
    queryFn: ({ signal }) => request<Result>(url ?? path, { signal }),
    enabled: url !== null,
    placeholderData: keep ? keepPreviousData : undefined,
  });
}
