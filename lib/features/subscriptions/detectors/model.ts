import type { Runbook } from "../../findings/model/runbook-entry";

export const runbook = {
  "missed-deliveries": {
    position: 70,
    title: "Missed deliveries",
    meaning:
      "An occurrence of a subscription is undelivered past its deadline, or was recorded as missed because no node ran at its time.",
    steps: [
      "If no node is running, start one. Each subscription catches up as its catchUp says.",
      "If deliveries are late, open the oldest one's job, which says what it waits for.",
      "If they are being retried, mend the destination and retry now, or give up. Left alone, the retries go on for a day.",
      "Run the missed ones, or only the latest of each subscription, or leave them unsent.",
    ],
    guardRemedies: [
      "rerun-deliveries",
      "rerun-latest-deliveries",
      "dismiss-deliveries",
      "retry-deliveries",
      "give-up-deliveries",
    ],
  },
  "failed-deliveries": {
    position: 80,
    title: "Failed deliveries",
    meaning:
      "Deliveries have failed for one cause, and have used up their retries. The finding stays while they are unsent, for up to a day, even if later ones arrive.",
    steps: [
      "Read the destination's answer, or the task's error, and mend that: a key, an address, the receiver itself.",
      "Rerun the deliveries. Each keeps its due time and message id, and goes only to those who lack it.",
      "If nobody wants them any more, leave them unsent.",
    ],
    guardRemedies: ["rerun-deliveries", "dismiss-deliveries"],
    // A rerun may fail with another error, and must not be rerun for that.
    coolDownCause: (cause: string) => cause.replace(/#[0-9a-f]{8}$/, ""),
  },
  "owner-not-told": {
    position: 85,
    title: "Owner not told",
    meaning:
      "The note that tells a subscription's owner of failed or missed deliveries was refused, or has been retried for five minutes. The finding stays for a day, or until a note reaches that owner or no subscription has them.",
    steps: [
      "Read the fault. Correct the owner's address, the allowed domains or deliveries.smtp.",
      "Tell the owner yourself, since a note that has been given up is not sent again.",
    ],
    guardRemedies: [],
  },
  "schedule-herd": {
    position: 90,
    title: "Schedule herd",
    meaning:
      "Hundreds of subscriptions start within the same ten seconds. None is lost by that, but they compete with other jobs, and reach their destinations as one burst.",
    steps: [
      "Spread them. Each then starts a fixed time after it is due, and its schedule stays as it is.",
      "If they must go at once, give their task a queue and a pool of its own, and raise findings.herdSize.",
    ],
    guardRemedies: ["spread-subscriptions"],
  },
} as const satisfies Runbook;
