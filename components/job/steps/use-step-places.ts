import type { Step } from "@/lib/features/steps/model/api";
import type { Stack } from "@/lib/model/jobs/evidence";
import type { Job } from "@/lib/model/jobs/job";
import { useEffect, useEffectEvent, useRef } from "react";
import { serverNow } from "../../ui";
import { useLiveStack } from "../use-live-stack";

/** Where a step's code is, or was when its job was stopped. */
export type StepPlace = Omit<Stack, "steps" | "note">;
export type PlaceOf = (step: Step) => StepPlace | undefined;

// Taking a stack holds the worker up. So it is taken again only for a try that lasts, and with a pause in between.
const LASTS_MS = 500;
const LEAST_PAUSE_MS = 2000;
const PAUSE_FACTOR = 10;
const CHECK_MS = 200;

const tryOf = ({ name, tries }: Step): string => `${tries} ${name}`;

/** Finds each running step in the job's live stack, and each that was cut short in the stack that was kept. */
export function useStepPlaces(job: Job, steps: readonly Step[]): PlaceOf {
  const last = job.attempts.at(-1);
  const since = last?.outcome === null ? last.startedAt : undefined;
  const live = useLiveStack(job.id, since);
  const asked = useRef({ tries: new Set<string>(), nextAt: 0 });

  const retake = useEffectEvent(() => {
    if (document.hidden || live.isFetching || performance.now() < asked.current.nextAt) return;
    const running = steps.filter(({ state }) => state === "running");
    const isNews = (step: Step): boolean =>
      !asked.current.tries.has(tryOf(step)) &&
      serverNow() - Date.parse(step.startedAt ?? "") >= LASTS_MS &&
      (step.tries > 1 || !live.data?.steps?.some(({ name }) => name === step.name));
    if (!running.some(isNews)) return;
    const began = performance.now();
    asked.current = { tries: new Set(running.map(tryOf)), nextAt: Infinity };
    void live.refetch().then(() => {
      const now = performance.now();
      asked.current.nextAt = now + Math.max(LEAST_PAUSE_MS, PAUSE_FACTOR * (now - began));
    });
  });
  useEffect(() => {
    if (!since) return;
    const timer = setInterval(retake, CHECK_MS);
    return () => clearInterval(timer);
  }, [since]);

  const stack = since ? live.data : last?.stack;
  return ({ name, state }) => {
    const fits = since ? state === "running" : state !== "completed" && state !== "undone";
    const found = fits && stack?.steps?.find((each) => each.name === name);
    if (!stack || !found) return undefined;
    return { mode: stack.mode, takenAt: stack.takenAt, frames: found.frames, source: found.source };
  };
}
