// Durable steps: their rate beside DBOS, jobs of many steps, what sleeping jobs cost, and what jobs without steps pay.
// PARTS picks parts, and ONLY contenders or cases. JOBS, STEPS, SLEEPING and RUNS override the sizes.
import { measureLongJobs } from "./steps/long-jobs";
import { measureRate } from "./steps/rate";
import { measureSleeping } from "./steps/sleeping";
import { measureWithoutSteps } from "./steps/without-steps";

const PARTS = new Map<string, () => void | Promise<void>>([
  ["rate", measureRate],
  ["long", measureLongJobs],
  ["sleeping", measureSleeping],
  ["without", measureWithoutSteps],
]);

for (const name of process.env.PARTS?.split(",") ?? PARTS.keys()) {
  const measure = PARTS.get(name);
  if (!measure) throw new Error(`No part is named ${name}. There are: ${[...PARTS.keys()].join(", ")}.`);
  await measure();
}
