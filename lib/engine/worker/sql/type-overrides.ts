import type { Sql } from "../../../../db/connection";

type Options = Sql["options"];
type Table = Record<string, unknown>;

const KINDS = ["parsers", "serializers"] as const;

/** The parsers and serializers that one job has replaced on its client, as `drizzle(ctx.sql)` does. */
export class TypeOverrides {
  readonly options: Options;
  private readonly replaced: Record<(typeof KINDS)[number], Table> = { parsers: {}, serializers: {} };
  any = false;

  constructor(options: Options) {
    const overlays = KINDS.map((kind) => [
      kind,
      new Proxy(this.replaced[kind], {
        get: (own, type) => Reflect.get(Object.hasOwn(own, type) ? own : options[kind], type),
        set: (own, type, value) => (this.any = Reflect.set(own, type, value)),
      }),
    ]);
    this.options = Object.assign(Object.create(options), Object.fromEntries(overlays)) as Options;
  }

  /** Puts them on a connection's client, and notes in `undo` how to take each off. */
  applyTo({ options }: Sql, undo: (() => void)[]): void {
    for (const kind of KINDS) {
      const table = options[kind] as Table;
      for (const [type, value] of Object.entries(this.replaced[kind])) {
        const before = table[type];
        if (before === value) continue;
        table[type] = value;
        undo.unshift(() => (table[type] = before));
      }
    }
  }
}
