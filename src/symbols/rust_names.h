// Rust's v0 mangling spells out what its legacy one leaves open, and puts types in brackets. These
// bring a name and a glob to one plain spelling, so that a glob finds the same under both.
#pragma once

#include <stdbool.h>

bool rust_is_v0(const char *symbol);

// From the demangled name of a v0 symbol, in a string that the caller frees:
//     app::f::<u8>                 app::f
//     <app::Pair<u8>>::get         app::Pair::get
//     <app::Pair<u8> as app::T>::f <app::Pair as app::T>::f, or app::T::f if it is the trait's own
//     app::f::{closure#0}          app::f::{{closure}}
char *rust_plain_name(const char *name, const char *symbol);

// The glob without lists of type parameters, such as <K, V>, in a string that the caller frees.
char *rust_plain_glob(const char *glob);
