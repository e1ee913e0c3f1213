export interface DefinitionsSource {
  readonly kind: "definitions";
  readonly paths: readonly string[];
}
