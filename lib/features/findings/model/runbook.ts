import type { FindingKind } from "./api";
import { DATA_RUNBOOK } from "./runbook-data";

/** Plain text. The console shows it, and docs/runbook.md is written from it by `npx vitest run runbook -u`. */
export interface RunbookEntry {
  title: string;
  meaning: string;
  steps: string[];
}

export const RUNBOOK: Record<FindingKind, RunbookEntry> = {
  ...DATA_RUNBOOK,
  "stuck-job": {
    title: "Stuck job",
    meaning:
      "Jobs of one task or rule have run far longer than is usual for it, and report no progress. Each holds a worker until it ends or times out.",
    steps: [
      "Read the marked line. Spinning is a loop that does not end; awaiting is a timer or a call that has had no answer.",
      "If the jobs wait for a lock, the fault is the holder's: have it commit, or end its session.",
      "Otherwise deactivate the rule or pause the task, which kills the jobs and holds the waiting and new ones. Stacks and logs are kept. Discard a rule's triggers only if its writes need no job.",
      "Deploy the fix, switch the rule or task back on, and rerun what was killed. If the jobs are only slow, have them call ctx.progress.",
    ],
  },
  "starved-pool": {
    title: "Starved pool",
    meaning:
      "One task or rule holds most of a full pool, and jobs of other tasks wait for it longer than burst workers can make up for.",
    steps: [
      "If the holder is stuck, treat it as a stuck job: switch it off and kill its jobs.",
      "If it is only slow, limit its concurrency or add workers.",
      "To keep it from recurring, give the task a queue and a pool of its own, or have it wait through ctx.handOff.",
    ],
  },
  "queue-stalled": {
    title: "Stalled queue",
    meaning:
      "A queue's oldest jobs have waited long, and none of its backlog is starting. A large backlog that moves is not stalled.",
    steps: [
      "If the queue, a task or the nodes are paused, the finding says who did that and when. Resume, or mute the finding for as long as the pause should last.",
      "If a limit is used up, look at the jobs that hold it, then raise the limit or kill them.",
      "If the pool has no workers, give it some.",
    ],
  },
  "stranded-prefetch": {
    title: "Stranded prefetch",
    meaning:
      "A queue with a fixed prefetch has given jobs to workers that are busy with slow ones, while other workers are idle.",
    steps: [
      "Set the queue's prefetch to auto, which hands the stranded jobs back at once.",
      "Make the same change in the config. More jobs will run at once, so change one queue at a time.",
    ],
  },
  "semaphores-exhausted": {
    title: "Semaphores exhausted",
    meaning:
      "Writes that run sync rules hold every semaphore, so all other such writes queue, and their callers wait.",
    steps: [
      "Deactivate the rule that holds them and kill its writes. They roll back, and their callers get an error.",
      "Make the rule quick, or make it async, before you activate it again.",
      "If the rules are quick and the writes many, add semaphores. Each needs a database connection.",
    ],
  },
  "node-lost": {
    title: "Node lost",
    meaning:
      "A node stopped renewing its lease without shutting down: it crashed, was killed, or cannot reach the database. Any live node rescues its jobs.",
    steps: [
      "Look on its host for the cause: the process's log, the memory limit, the network.",
      "Start it again. The finding closes when it is back, or when a new node has taken its place.",
      "If it is gone for good, dismiss it.",
    ],
  },
  "no-node": {
    title: "No node",
    meaning:
      "Jobs are due that no node can run: none is running, none has their task or queue in its config, or a pool's workers fail to start.",
    steps: [
      "If no node is running, start one with signalbox worker.",
      "If the task is new, deploy the code that declares it. If its name is misspelt or it was removed, cancel the jobs.",
      "If workers fail to start, the finding shows their error. Mend it, then restart the node's workers.",
    ],
  },
};
