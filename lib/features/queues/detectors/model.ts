import type { Runbook } from "../../findings/model/runbook-entry";

const STOP_REMEDIES = [
  "deactivate-rule",
  "discard-rule",
  "kill-jobs",
  "pause-task",
  "end-session",
  "kill-holder",
] as const;

export const runbook = {
  "stuck-job": {
    position: 10,
    title: "Stuck job",
    meaning:
      "Jobs of one task or rule have run far longer than is usual for it, and report no progress. Each holds a worker until it ends or times out.",
    steps: [
      "Read the marked line. Spinning is a loop that does not end; awaiting is a timer or a call that has had no answer.",
      "If the jobs wait for a lock, the fault is the holder's: have it commit, or end its session.",
      "Otherwise deactivate the rule or pause the task, which kills the jobs and holds the waiting and new ones. Stacks and logs are kept. Discard a rule's triggers only if its writes need no job.",
      "Deploy the fix, switch the rule or task back on, and rerun what was killed. If the jobs are only slow, have them call ctx.progress.",
    ],
    guardRemedies: STOP_REMEDIES,
  },
  "starved-pool": {
    position: 20,
    title: "Starved pool",
    blamesRunningJobs: true,
    meaning:
      "One task or rule holds most of a full pool, and jobs of other tasks wait for it longer than burst workers can make up for.",
    steps: [
      "If the holder is stuck, treat it as a stuck job: switch it off and kill its jobs.",
      "If it mostly waits, as on requests, switch io on, so that its jobs share a process. If it computes, limit its concurrency or add workers.",
      "To keep it from recurring, put io: true in the task, or give it a queue and a pool of its own.",
    ],
    guardRemedies: [...STOP_REMEDIES, "limit-task", "add-workers"],
  },
  "queue-stalled": {
    position: 30,
    title: "Stalled queue",
    meaning:
      "A queue's oldest jobs have waited long, and none of its backlog is starting. A large backlog that moves is not stalled.",
    steps: [
      "If the queue, a task or the nodes are paused, the finding says who did that and when. Resume, or mute the finding for as long as the pause should last.",
      "If a limit is used up, look at the jobs that hold it, then raise the limit or kill them.",
      "If the pool has no workers, give it some.",
    ],
    guardRemedies: ["resume", "raise-limit", "add-workers"],
  },
  "stranded-prefetch": {
    position: 40,
    title: "Stranded prefetch",
    meaning:
      "A queue with a fixed prefetch has given jobs to workers that are busy with slow ones, while other workers are idle.",
    steps: [
      "Set the queue's prefetch to auto, which hands the stranded jobs back at once.",
      "Make the same change in the config. More jobs will run at once, so change one queue at a time.",
    ],
    guardRemedies: ["set-prefetch"],
  },
} as const satisfies Runbook;
