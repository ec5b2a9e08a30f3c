/** A row of the incident table, as a rule's payload has it. */
export interface Incident {
  id: string;
  number: string;
  title: string;
  category: string;
  priority: number;
  state: "new" | "assigned" | "resolved" | "closed";
  caller: string;
  team: string | null;
  asset: string | null;
  problem: string | null;
  opened_at: string;
}

/** The payload of a rule that fires on inserts or updates. */
export interface IncidentChange {
  new: Incident;
  old: Incident | null;
}
