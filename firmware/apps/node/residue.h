// Register spills leave copies of keys and plaintext on the stack, where secret_wipe does not reach them.
#ifndef NODE_RESIDUE_H
#define NODE_RESIDUE_H

// Records that a secret's lifetime has ended, so the stack must be wiped.
void residue_mark_stack(void);
// Wipes the unused stack if it is marked. The main loop calls this, since no frame that held a secret is live there.
void residue_wipe_stack(void);

#endif
