export interface DbtSource {
  readonly kind: "dbt";
  readonly path: string;
}
