// A worker process. Its node starts it in a process group of its own, and sends its setup as the first order.
import { runWorker } from "../engine/worker/run-worker";
import { features } from "../features";

runWorker(features, () => import("../features/parse-config"));
