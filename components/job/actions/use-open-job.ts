import { useRouter } from "next/navigation";
import type { JobId } from "../../../lib/features/jobs/model/jobs";
import { jobUrl } from "../../api/url";
/** For the end of an action that makes a job: goes to its page, and passes the reply on. */
export function useOpenJob(): (job: JobId) => JobId {
  const router = useRouter();
  return (job) => {
    router.push(jobUrl(job.id));
    return job;
  };
}
