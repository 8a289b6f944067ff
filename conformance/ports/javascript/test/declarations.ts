// Compiles only if the code fits the declarations in types/.
import * as code from "../src/index.js";
import type * as declared from "../types/index.js";

// JSDoc gives these one signature for all their overloads. package/consumer.ts tries each overload.
type Overloaded = "seal" | "open" | "split" | "join";

code satisfies Omit<typeof declared, Overloaded>;
code satisfies Record<keyof typeof declared, unknown>;
true satisfies keyof typeof code extends keyof typeof declared ? true : false;
