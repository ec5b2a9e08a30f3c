import { queueSchema } from "./model/queues";
import { taskSchema } from "./model/tasks";

export const namedSchemas = { Queue: queueSchema, Task: taskSchema };
