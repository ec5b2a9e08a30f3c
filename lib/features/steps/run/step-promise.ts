type Reaction = ((value: never) => unknown) | null | undefined;

/** One call of `then`. */
interface Taker {
  onFulfilled: Reaction;
  onRejected: Reaction;
  /** What the call returned, unless it came from `Promise.race` or its kin. */
  derived?: StepPromise<unknown>;
}

/**
 * The strongest first. `orphaned`: it was awaited only along with others, and one of those has failed. `lost`: only in races
 * that others have won.
 */
const INTERESTS = ["wanted", "orphaned", "lost", "none"] as const;
export type Interest = (typeof INTERESTS)[number];

/** `Promise.race` gives all its members the same two functions. Once one member has called either, the others go unheard. */
const called = new WeakSet<object>();

const ignore = (): void => {};

/** Set from the look at a promise's constructor to its `then`, and during that. */
let resolving: object | undefined;
let species: unknown = Promise;

/**
 * A promise that knows whether anyone waits for it. A job may park only on a wait that its handler awaits, and the loser of
 * a race must not take a message that is meant for a later step.
 */
export class StepPromise<T> extends Promise<T> {
  onTaken: () => void = ignore;
  private awaits = 0;
  private readonly takers: Taker[] = [];

  static {
    // `await` calls no `then`, but it reads this, as `Promise.race` does just before its `then`.
    Object.defineProperty(this.prototype, "constructor", {
      get(this: StepPromise<unknown>) {
        if (species === Promise && Object.hasOwn(this, "takers")) this.noteAwait();
        return species;
      },
    });
  }

  get interest(): Interest {
    const each = this.takers.map(({ onFulfilled, onRejected, derived }): Interest => {
      // Such a `then` may be how an async function returns it, or how a promise of the handler's own is resolved.
      if (derived) return onFulfilled && derived.interest === "none" ? "wanted" : derived.interest;
      if (onFulfilled && called.has(onFulfilled)) return "lost";
      return onRejected && called.has(onRejected) ? "orphaned" : "wanted";
    });
    return this.awaits > 0 ? "wanted" : (INTERESTS.find((interest) => each.includes(interest)) ?? "none");
  }

  override then<Fulfilled = T, Rejected = never>(
    onFulfilled?: ((value: T) => Fulfilled | PromiseLike<Fulfilled>) | null,
    onRejected?: ((reason: unknown) => Rejected | PromiseLike<Rejected>) | null,
  ): Promise<Fulfilled | Rejected> {
    const isMember = resolving === this;
    if (isMember) this.awaits -= 1;
    resolving = undefined;
    const derived = this.react(onFulfilled, onRejected);
    derived.onTaken = this.onTaken;
    this.takers.push({ onFulfilled, onRejected, derived: isMember ? undefined : derived });
    this.onTaken();
    return derived;
  }

  override finally(onFinally?: (() => void) | null): Promise<T> {
    const first = (): Promise<unknown> => Promise.resolve(onFinally?.());
    return this.then(
      (value) => first().then(() => value),
      (reason) => first().then(() => Promise.reject(reason)),
    );
  }

  /**
   * Call it just before the promise is settled, and no sooner: V8 follows an async stack only through a promise with one
   * taker. A rejection is then never unhandled.
   */
  aboutToSettle(): void {
    const note = (which: "onFulfilled" | "onRejected") => (): void => {
      for (const { [which]: reaction, derived } of this.takers) {
        if (!derived && reaction) called.add(reaction);
        else if (derived && derived.interest !== "none") derived.aboutToSettle();
      }
    };
    void this.react(note("onFulfilled"), note("onRejected"));
  }

  private noteAwait(): void {
    this.awaits += 1;
    if (!resolving) queueMicrotask(() => (resolving = undefined));
    // eslint-disable-next-line @typescript-eslint/no-this-alias -- it is compared, and not used in place of `this`
    resolving = this;
    this.onTaken();
  }

  private react<Fulfilled, Rejected>(
    onFulfilled: ((value: T) => Fulfilled | PromiseLike<Fulfilled>) | null | undefined,
    onRejected: ((reason: unknown) => Rejected | PromiseLike<Rejected>) | null | undefined,
  ): StepPromise<Fulfilled | Rejected> {
    species = StepPromise;
    try {
      return super.then(onFulfilled, onRejected) as StepPromise<Fulfilled | Rejected>;
    } finally {
      species = Promise;
    }
  }
}
