export interface BatchesSource {
  readonly kind: "batches";
  readonly paths: readonly string[];
}
