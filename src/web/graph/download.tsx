import { useMutation } from "@tanstack/react-query";
import { Download } from "lucide-react";
import type { ReactNode } from "react";
import { type Parameters, searchOf } from "../address.js";
import { request } from "../requests.js";

async function save(name: string, parameters: Parameters): Promise<void> {
  const { svg } = await request<{ svg: string }>(`page/graph/svg${searchOf(parameters)}`);
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([svg], { type: "image/svg+xml" }));
  link.download = `${name.replace(/[^\p{L}\p{N}_.-]+/gu, "_").slice(0, 100)}-lineage.svg`;
  link.click();
  URL.revokeObjectURL(link.href);
}

export function DownloadButton({ name, parameters }: { name: string; parameters: Parameters }): ReactNode {
  const { mutate, error, isPending } = useMutation({ mutationFn: () => save(name, parameters) });
  return (
    <>
      {error && <span role="alert">{error.message}</span>}
      <button type="button" className="button" aria-label="Download SVG" aria-busy={isPending} onClick={() => mutate()}>
        <Download aria-hidden /> SVG
      </button>
    </>
  );
}
