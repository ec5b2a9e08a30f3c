import { defineTask, PermanentError, type Settled, type WorkItem } from "signalbox";

interface Rollout {
  /** Where the hosts' agents answer. */
  url: string;
  handOff: boolean;
}

type HostItem<Previous = unknown> = WorkItem<string, Rollout, Previous>;

export const patchHosts = defineTask({
  name: "patch-hosts",
  coordinator: true,
  run: (rollout: Rollout, ctx) =>
    ctx.fanOut({
      targets: Array.from({ length: 1000 }, (_, index) => `host-${String(index + 1).padStart(4, "0")}`),
      stages: [choosePatch, rollout.handOff ? startPatch : patchHost, confirmPatch],
      input: rollout,
      maxParallel: 500,
      onSettled: listUnpatched,
    }),
});

export const choosePatch = defineTask({
  name: "choose-patch",
  lightweight: true,
  run: ({ target }: HostItem) => ({
    patch: Number(target.slice(-1)) % 2 ? "kernel-6.12.9" : "openssl-3.4.1",
  }),
});

/** It waits for two seconds. As a stage, that holds a worker; handed off, it holds a socket. */
export const patchHost = defineTask({
  name: "patch-host",
  timeout: "1m",
  async run({ target, input, previous }: HostItem<{ patch: string }>, ctx) {
    const response = await fetch(`${input.url}?host=${target}`, { method: "POST", signal: ctx.signal });
    const answer = await response.text();
    if (!response.ok) throw new PermanentError(`The host answered ${response.status}: ${answer}`);
    return { ...previous, answer };
  },
});

export const startPatch = defineTask({
  name: "start-patch",
  run: (item: HostItem<{ patch: string }>, ctx) => ctx.handOff(patchHost, item),
});

export const confirmPatch = defineTask({
  name: "confirm-patch",
  lightweight: true,
  run({ target, previous }: HostItem<{ patch: string; answer: string }>) {
    if (previous.answer !== `Patched ${target}`) throw new PermanentError("Another host answered");
    return { installed: previous.patch };
  },
});

export const listUnpatched = defineTask({
  name: "list-unpatched",
  async run({ jobId, completed }: Settled, ctx) {
    const unpatched: string[] = [];
    for await (const { target } of ctx.results<string>(jobId, { state: "failed" })) unpatched.push(target);
    return { patched: completed, unpatched };
  },
});
