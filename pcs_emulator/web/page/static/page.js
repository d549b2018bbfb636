// The page's entry point. Each module below is a section, as refresh.js describes it.
import * as actions from "./actions.js";
import * as calls from "./calls.js";
import * as choices from "./choices.js";
import * as clock from "./clock.js";
import * as clusters from "./clusters.js";
import "./copy.js";
import * as folds from "./folds.js";
import * as lists from "./lists.js";
import * as policy from "./policy.js";
import * as prompt from "./prompt.js";
import { keepRefreshing } from "./refresh.js";
import * as rules from "./rules.js";
import * as stacks from "./stacks.js";
import * as unchecked from "./unchecked.js";

keepRefreshing([lists, folds, actions, prompt, clock, choices, rules, clusters, stacks, unchecked, calls, policy]);
