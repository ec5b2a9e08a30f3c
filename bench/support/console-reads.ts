// What the console's views ask for, on the database of large-database.ts.
import { features } from "../../lib/features";
import { FINISHED_STATES } from "../../lib/model/states";
import { loadRoutes } from "../../lib/server/routes";

const routes = await loadRoutes(features);

const FINISHED = `state=${FINISHED_STATES.join()}`;
const WAITING = "state=ready,prefetched,scheduled,parked";
/** As the console sends them. */
const PAGE = "limit=50&budget=80ms";

/** Common, rare and absent values. */
const FILTERS = [
  "task=task-0",
  "task=rare-task",
  "queue=queue-4",
  "queue=rare-queue",
  "rule=Common rule",
  "rule=Rare rule",
  "node=retired",
  "parent=99000",
  "q=example.com",
  "q=ORD-77",
  "q=77",
  "q=nowhere",
];

const NOT_A_VIEW = ["/look-back/jobs", "/stream", "/subscriptions/export", "/schedules/preview"];

function ofJobs(filter: string): Record<string, string[]> {
  return {
    History: [
      `/jobs?order=finished&${PAGE}&${filter}`,
      `/jobs/counts?${FINISHED}&${filter}`,
      `/jobs/failures?${filter}`,
    ],
    Triggers: [`/jobs?order=due&${PAGE}&${WAITING}&${filter}`, `/jobs/counts?${WAITING}&${filter}`],
  };
}

/** Paths under `/api/v1`, by group. Every GET route that needs no parameter is among them. */
export function consoleReads(waitingId: string): Record<string, string[]> {
  const day = new Date(Date.now() - 3 * 86_400_000).toISOString();
  const filtered = (view: string): string[] =>
    ["", ...FILTERS].flatMap((filter) => ofJobs(filter)[view] ?? []);
  return {
    "Every route without parameters": routes
      .filter(({ method, path }) => method === "GET" && !path.includes(":") && !NOT_A_VIEW.includes(path))
      .map(({ path }) => path),
    "History, by each filter": [
      ...filtered("History"),
      ...["state=killed&task=task-19", "state=failed&error=Refused with code 3", `to=${day}`].map(
        (filter) => `/jobs?order=finished&${PAGE}&${filter}`,
      ),
    ],
    "Triggers, by each filter": filtered("Triggers"),
    "One job, rule, subscription or delivery": [
      "/jobs/77",
      `/jobs/${waitingId}`,
      "/rules/Common rule",
      "/rules/Common rule/impact",
      `/look-back/jobs?about=workers&task=task-0&from=${day}&to=${new Date().toISOString()}`,
      "/jobs/77/rerun",
      "/subscriptions/1",
      "/deliveries/1",
    ],
    "Charts and Look-back": ["1h", "1d", "7d"].flatMap((range) =>
      ["/series", "/events/series", "/look-back", "/look-back/markers", "/look-back/tasks/task-0"].map(
        (path) => `${path}?range=${range}`,
      ),
    ),
    "Other searches": ["Report 77", "nowhere"].flatMap((q) =>
      [
        "/transactions?",
        "/events?preview=true&",
        "/audit?",
        "/subscriptions?",
        "/deliveries?",
        "/deliveries/summary?",
      ].map((path) => `${path}q=${q}`),
    ),
  };
}
