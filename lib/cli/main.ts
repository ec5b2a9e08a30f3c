#!/usr/bin/env node
import { program } from "./program";
import { exitWith } from "./report";

program.parseAsync().then(() => exitWith(), exitWith);
