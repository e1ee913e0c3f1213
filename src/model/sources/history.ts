export interface HistorySource {
  readonly kind: "history";
  readonly table: string;
  readonly path: string;
}
