import { messageOf } from "@/lib/model/errors";
import { DEFAULT_PROFILE, type Profile } from "@/lib/model/jobs/profile";
import { api } from "../../api/client";
import { createStore, useStore } from "../../ui";

export interface Taking {
  jobId: string;
  length: string;
  busy: boolean;
  /** The last one that was taken, which stays while another is taken or fails. */
  profile?: Profile;
  error?: string;
}

// Outside the view, so that a row's button can start it on the way there, and it outlives the job.
const latest = createStore<Taking | undefined>(undefined);

export function useProfile(jobId: string): Taking | undefined {
  const taking = useStore(latest);
  return taking?.jobId === jobId ? taking : undefined;
}

export async function takeProfile(jobId: string, length = DEFAULT_PROFILE): Promise<void> {
  const before = latest.get()?.jobId === jobId ? latest.get() : undefined;
  if (before?.busy) return;
  const taking = { jobId, length, busy: true, profile: before?.profile };
  latest.set(taking);
  const result = await api.post("/jobs/:id/profile", { params: { id: jobId }, body: { for: length } }).then(
    (profile) => ({ profile }),
    (error: unknown) => ({ error: messageOf(error) }),
  );
  if (latest.get() === taking) latest.set({ ...taking, busy: false, ...result });
}
