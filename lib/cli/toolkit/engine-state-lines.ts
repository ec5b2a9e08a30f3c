import type { EngineState } from "../../model/api/engine-state";

/** None for an unnamed engine that is working. */
export function engineStateLines({ environment, held, unwritable }: EngineState): string[] {
  return [
    environment && `Environment: ${environment}`,
    held &&
      `The engine is held. ${held.reason} No job or delivery starts until you run: signalbox engine release`,
    unwritable?.reason,
  ].filter((line) => typeof line === "string");
}
