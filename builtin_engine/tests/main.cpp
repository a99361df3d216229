// Runs the subjects that are named, or all. Exits with 1 if a test fails, and 2 if a subject is unknown.
#include <algorithm>
#include <cstdio>
#include <exception>
#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "check.h"

namespace physplug::testing {
namespace {

constexpr int max_reports = 3;  // for one run of a test

struct Entry {
    std::string subject;
    const char* name;
    Test test;
};

std::vector<Entry>& entries() {
    static std::vector<Entry> all;
    return all;
}

int checks = 0;
int failures = 0;

// Tells if the outcome is to be reported.
bool record(bool passed) {
    ++checks;
    return !passed && ++failures <= max_reports;
}

bool passes(const Entry& entry, float scale) {
    checks = 0;
    failures = 0;
    try {
        entry.test(scale);
    } catch (const std::exception& error) {
        std::printf("threw: %s\n", error.what());
        ++failures;
    }
    const bool passed = checks > 0 && failures == 0;
    if (!passed)
        std::printf("FAILED %s: %s at %g m, %d of %d checks\n", entry.subject.c_str(), entry.name, scale,
                    failures, checks);
    return passed;
}

int run(const std::set<std::string>& wanted) {
    std::set<std::string> known;
    for (const Entry& entry : entries()) known.insert(entry.subject);
    if (!std::ranges::includes(known, wanted)) {
        std::printf("There is no such subject. These exist:\n");
        for (const std::string& subject : known) std::printf("  %s\n", subject.c_str());
        return 2;
    }
    int passed = 0;
    int failed = 0;
    for (const Entry& entry : entries()) {
        if (!wanted.empty() && !wanted.contains(entry.subject)) continue;
        for (float scale : scales) ++(passes(entry, scale) ? passed : failed);
    }
    std::printf("%d passed, %d failed\n", passed, failed);
    return failed > 0;
}

}  // namespace

bool add_test(const char* name, Test test, Place where) {
    entries().push_back({std::filesystem::path(where.file).stem().string(), name, test});
    return true;
}

void check(bool condition, Place where) {
    if (record(condition)) std::printf("%s:%u: it is false\n", where.file, unsigned(where.line));
}

void check_near(double got, double expected, double tolerance, Place where) {
    if (record(std::abs(got - expected) <= tolerance))
        std::printf("%s:%u: got %.9g, expected %.9g within %.3g\n", where.file, unsigned(where.line), got,
                    expected, tolerance);
}

}  // namespace physplug::testing

int main(int count, char** arguments) { return physplug::testing::run({arguments + 1, arguments + count}); }
