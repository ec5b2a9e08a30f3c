// An import of the store's index at run time would load the whole of the store.
export { enqueueTask } from "../store";
