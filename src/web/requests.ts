import { keepPreviousData, QueryClient, useQuery, type UseQueryResult } from "@tanstack/react-query";
import { type Parameters, searchOf } from "./address.js";
import { type RequestFailure, request } from "./transport.js";

export { RequestFailure, request } from "./transport.js";

/** An answer holds until the next publish, which the session's poll notices. */
export const answers = new QueryClient({
  defaultOptions: {
    queries: { staleTime: Number.POSITIVE_INFINITY, retry: false, networkMode: "always" },
    mutations: { networkMode: "always" },
  },
});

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
