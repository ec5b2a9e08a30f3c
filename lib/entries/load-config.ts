// The process that `loadConfig` starts.
import { replyWithConfig } from "../config/load-process";
import { configData, parseConfig } from "../features/parse-config";

replyWithConfig({ parseConfig, configData });
