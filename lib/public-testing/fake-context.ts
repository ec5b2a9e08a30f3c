import type { FakeContext, FakeOptions } from "./fake-types";
import { makeContext } from "./make-context";

/** A `ctx` that needs no database, and records what is done with it. */
export function fakeContext(options: FakeOptions = {}): FakeContext {
  const { fakeSteps, ...made } = makeContext(options);
  return { ...made, steps: () => fakeSteps.list() };
}
