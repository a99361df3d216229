#include "library.hpp"

#include <cstdio>

namespace shim::ode {
namespace {

bool loaded = false;

// ODE aborts if this returns.
void fail(int, const char* format, va_list arguments) {
    char message[300];
    std::vsnprintf(message, sizeof message, format, arguments);
    throw Failure(message);
}

void note(int number, const char*, va_list) {
    constexpr int lcp_error = 3;
    exact_stepper_gave_up |= number == lcp_error;
}

}  // namespace

void load(const std::function<void*(const char*)>& find_symbol) {
    if (loaded) return;
#define BIND(name, ...) name.address = find_symbol(#name);
    ODE_FUNCTIONS(BIND)
#undef BIND
    single_precision = dCheckConfiguration("ODE_single_precision");
    dSetErrorHandler(fail);
    dSetDebugHandler(fail);
    dSetMessageHandler(note);
    if (!dInitODE2(0)) throw Failure("it did not start");
    enter_thread();
    loaded = true;
}

bool is_loaded() { return loaded; }

void enter_thread() {
    constexpr unsigned all_data = ~0U;
    thread_local bool entered = false;
    entered = entered || dAllocateODEDataForThread(all_data);
    if (!entered) throw std::bad_alloc();
}

}  // namespace shim::ode
