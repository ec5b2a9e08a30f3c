import { within } from "../../../runtime/deadline";
import { isPaced, whenOver, type Query } from "./driver-query";

/** What one job has under way on the database. */
export class OpenWork {
  private readonly queries = new Set<Query>();
  private transactions = 0;
  /** Reserved connections, large objects and listeners: they end only when the handler ends them. */
  private held = 0;
  private onChange: (() => void) | undefined;

  get any(): boolean {
    return this.queries.size + this.transactions + this.held > 0;
  }

  /** Whether any of it may yet end by itself. */
  get moving(): boolean {
    return this.queries.size + this.transactions > 0;
  }

  follow(query: Query): void {
    this.queries.add(query);
    whenOver(query, () => {
      this.queries.delete(query);
      this.onChange?.();
    });
  }

  /** Returns what to call, once or more, when it has ended. */
  open(kind: "transactions" | "held"): () => void {
    let open = true;
    this[kind] += 1;
    return () => {
      if (open) this[kind] -= 1;
      open = false;
      this.onChange?.();
    };
  }

  /** Waits for what the handler has not awaited, and for what that goes on to start. */
  async settle(ms: number): Promise<void> {
    await new Promise(setImmediate);
    if (this.moving) await this.until(ms, () => !this.moving);
  }

  /** False if the server may still be running one. Closing a connection does not stop its query. */
  async cancelQueries(ms: number): Promise<boolean> {
    const cancels = [...this.queries].map((query) => query.cancel().catch(() => {}));
    const [stopped] = await Promise.all([
      this.until(ms, () => [...this.queries].every(isPaced)),
      within(ms, Promise.all(cancels)),
    ]);
    return stopped;
  }

  private async until(ms: number, holds: () => boolean): Promise<boolean> {
    const held = new Promise<true>((resolve) => {
      this.onChange = () => void (holds() && setImmediate(() => holds() && resolve(true)));
      this.onChange();
    });
    return (await within(ms, held)) ?? false;
  }
}
