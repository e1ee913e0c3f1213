export interface OpenLineageSource {
  readonly kind: "openlineage";
  /** Files of JSON lines, an array or one event, or folders of such files. `-` is standard input. */
  readonly paths?: readonly string[];
  /** Events as objects. A rejection's `line` is the event's place in the list, from 1. */
  readonly events?: Iterable<unknown>;
}
