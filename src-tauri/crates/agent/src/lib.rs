//! The ReAct loop and its tools.
