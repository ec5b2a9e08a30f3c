import { setImmediate as nextTurn } from "node:timers/promises";
import { messageOf } from "../../../model/errors";
import type { Profile, ProfileAnswer } from "../../../model/jobs/profile";
import { monotonic } from "../../../runtime/clock";
import { within } from "../../../runtime/deadline";
import type { ProfileSlice } from "../../protocol/profile-slice";
import type { Assignment } from "../workers/assignment";
import type { LiveStacks } from "../workers/live-stacks";
import type { Supervisor } from "../workers/supervisor";
import type { Worker } from "../workers/worker";
import { CallTree } from "./call-tree";
import { excerptsOf } from "./excerpts";
import { notesOn, type Circumstances } from "./notes";
import { Sampler, SLICE_MS } from "./sampler";

/** How long a native call has to return, at the start of a profile and after its end. */
const NATIVE_CALL_MS = 2000;
/** A search of the heap for a stack holds the worker too, for up to 9 s. */
const SILENCE_MS = 10_000;
/** How long the last slice may take once the job has ended. The next job may be in a native call. */
const LAST_SLICE_MS = 1000;

interface Target {
  worker: Worker;
  assignment: Assignment;
}

/** Takes the profiles that consoles ask for. */
export class LiveProfiles {
  private readonly samplers = new WeakMap<Worker, Sampler>();

  constructor(
    private readonly supervisor: Supervisor,
    private readonly stacks: LiveStacks,
  ) {}

  /** It never throws, since a request that has no answer would be sampled again. */
  ofJob(jobId: string, forMs: number): Promise<ProfileAnswer> {
    return this.take(jobId, forMs).catch((error: unknown) => ({ fault: messageOf(error) }));
  }

  private async take(jobId: string, forMs: number): Promise<ProfileAnswer> {
    const target = this.supervisor.find(jobId);
    if (!target?.worker.running().some(({ job }) => job.id === jobId)) return { refusal: "not-running" };
    const { worker } = target;
    const sampler = this.samplers.get(worker) ?? new Sampler(worker.process);
    this.samplers.set(worker, sampler);
    const { mapper, nodeName: node, clock } = this.supervisor;
    const about = { jobId, task: target.assignment.job.task, node, worker: worker.place.name };
    const [tree, takenAt] = [new CallTree(mapper), clock.iso()];

    sampler.join();
    const how = await this.sample(target, sampler, tree, forMs).finally(() => sampler.leave());
    if (tree.isEmpty) return { refusal: how.cutBy === "end" ? "not-running" : (how.cutBy ?? "silent") };
    const { busy, userFiles } = tree;
    const profile: Profile = {
      ...tree.toProfile(),
      signalbox: { ...about, takenAt, busy, notes: notesOn(tree, how), userFiles, sources: [] },
    };
    profile.signalbox.sources = excerptsOf(profile, (file) => mapper.linesOf(file));
    return { profile };
  }

  private async sample(
    target: Target,
    sampler: Sampler,
    tree: CallTree,
    forMs: number,
  ): Promise<Circumstances> {
    const { worker, assignment } = target;
    const how: Circumstances = { shared: worker.shared, neighbours: new Set() };
    const askedAt = monotonic();
    // The time counts from the first answer, since V8 takes a while to start.
    for (let to: number | undefined; ;) {
      const slice = await this.nextSlice(target, sampler, to ?? askedAt);
      if (typeof slice === "string") return { ...how, cutBy: slice };
      const cutAt = monotonic();
      to ??= cutAt + forMs;
      // The job's end comes by another pipe, or by the journal.
      await nextTurn();
      worker.catchUp();
      const { endedAt = Infinity } = assignment;
      tree.add(slice, { from: to - forMs, to, endedAt: Math.min(endedAt, worker.unreadSince ?? Infinity) });
      if (worker.shared)
        for (const { job, seq } of worker.running()) if (seq !== assignment.seq) how.neighbours.add(job.task);
      if (endedAt < to) return { ...how, cutBy: "end" };
      if (cutAt >= to) return how;
    }
  }

  /** Or why there is none. A worker may be silent until `dueAt`, and a little longer. */
  private async nextSlice(
    { worker, assignment }: Target,
    sampler: Sampler,
    dueAt: number,
  ): Promise<ProfileSlice | NonNullable<Circumstances["cutBy"]>> {
    const next = sampler.next();
    let look: Promise<unknown> | undefined;
    let blocked = false;
    for (;;) {
      const slice = await within(SLICE_MS, next);
      if (slice) return slice;
      if (slice === null) return worker.process.hasEnded ? "end" : "silent";
      worker.catchUp();
      const now = monotonic();
      if (now > (assignment.endedAt ?? Infinity) + LAST_SLICE_MS) return "end";
      if (blocked || now > dueAt + SILENCE_MS) return blocked ? "blocked" : "silent";
      // A stack tells a native call from a worker that is short of a core.
      if (now > dueAt + NATIVE_CALL_MS)
        look ??= this.stacks
          .ofJob(assignment.job.id)
          .then(({ stack }) => (blocked = stack?.mode === "blocked"));
    }
  }
}
