//! Run compression, recall and the context given to a model.
