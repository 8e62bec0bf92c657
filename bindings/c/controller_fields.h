// The fields of stowage/v1/controller.proto, and structs for the messages that differ from the C++ API's.
#pragma once

#include "bindings/c/provisioner_fields.h"
#include "stowage/boot_data.h"
#include "stowage/conformance.h"
#include "stowage/controller.h"
#include "stowage/http_client.h"
#include "stowage/simulator.h"

namespace stowage::c {

struct ControllerRequest {
  std::string server;
  DriverOptions driver;
  bool cheapest = false;
  std::string home_region;
  Steering steering = Steering::kReserve;
  bool dry_run = false;
  std::string lease = ControllerOptions().lease;
  absl::Duration lease_duration = ControllerOptions().lease_duration;
  BootstrapOptions join;
};

// As Parse, with the defaults of `stowage run`.
absl::StatusOr<ControllerRequest> ParseControllerRequest(std::string_view bytes);

struct LogLine {
  LogLevel level = LogLevel::kDebug;
  std::string message;
};

struct HttpHeader {
  std::string name;
  std::string value;
};

struct HttpRequest {
  std::string method;
  std::string url;
  std::vector<HttpHeader> headers;
  std::string body;
  std::optional<http::Signature> signature;
  bool direct = false;
  bool at_most_once = false;
  std::string ca_file;
  absl::Duration connect_timeout;
};

struct HttpResponse {
  int status = 0;
  std::vector<HttpHeader> headers;
  bool unsent = false;
};

struct FakeSource {
  CatalogSource catalog;
  FakeProviderOptions options;
};

struct ProviderSource {
  std::optional<std::string> path;
  std::optional<Manifest> text;
  std::optional<FakeSource> fake;
};

struct LaunchOutcome {
  int code = 0;
  std::string message;
  LaunchReply result;
};

struct SoldOut {
  Offering offering;
  bool sold_out = false;
};

struct ConformanceReport {
  std::vector<ConformanceFailure> failures;
};

struct BootDataRequest {
  BootstrapOptions options;
  bootstrap::Node node;
};

struct SimulateRequest {
  Input input;
  Manifest scenario;
};

struct SimulationReply : SimulationReport {
  std::vector<std::string> warnings;
};

}  // namespace stowage::c

namespace stowage::proto {

template <>
inline constexpr auto kNames<Steering> = std::array{
    Name{Steering::kReserve, "RESERVE"},
    Name{Steering::kNominate, "NOMINATE"},
    Name{Steering::kBind, "BIND"},
    Name{Steering::kNone, "NONE"},
};

template <>
inline constexpr auto kNames<LogLevel> = std::array{
    Name{LogLevel::kDebug, "DEBUG"},
    Name{LogLevel::kInfo, "INFO"},
    Name{LogLevel::kWarning, "WARNING"},
    Name{LogLevel::kError, "ERROR"},
};

template <>
inline constexpr auto kNames<BootstrapKind> = std::array{
    Name{BootstrapKind::kNone, "NONE"},         Name{BootstrapKind::kK3s, "K3S"},
    Name{BootstrapKind::kKubeadm, "KUBEADM"},   Name{BootstrapKind::kEks, "EKS"},
    Name{BootstrapKind::kTemplate, "TEMPLATE"},
};

template <>
inline constexpr auto kFields<BootstrapOptions> = std::tuple{
    Field{"kind", &BootstrapOptions::kind},
    Field{"server", &BootstrapOptions::server},
    Field{"token", &BootstrapOptions::token},
    Field{"token_file", &BootstrapOptions::token_file},
    Field{"version", &BootstrapOptions::version},
    Field{"installer_url", &BootstrapOptions::installer_url},
    Field{"external_ip", &BootstrapOptions::external_ip},
    Field{"ca_cert_hash", &BootstrapOptions::ca_cert_hash},
    Field{"cluster_name", &BootstrapOptions::cluster_name},
    Field{"certificate_authority", &BootstrapOptions::certificate_authority},
    Field{"service_cidr", &BootstrapOptions::service_cidr},
    Field{"template_text", &BootstrapOptions::template_text},
};

template <>
inline constexpr auto kFields<c::ControllerRequest> = std::tuple{
    Field{"server", &c::ControllerRequest::server},     Field{"driver", &c::ControllerRequest::driver},
    Field{"cheapest", &c::ControllerRequest::cheapest}, Field{"home_region", &c::ControllerRequest::home_region},
    Field{"steering", &c::ControllerRequest::steering}, Field{"dry_run", &c::ControllerRequest::dry_run},
    Field{"lease", &c::ControllerRequest::lease},       Field{"lease_duration", &c::ControllerRequest::lease_duration},
    Field{"join", &c::ControllerRequest::join},
};

template <>
inline constexpr auto kFields<c::LogLine> = std::tuple{
    Field{"level", &c::LogLine::level},
    Field{"message", &c::LogLine::message},
};

template <>
inline constexpr auto kFields<c::HttpHeader> = std::tuple{
    Field{"name", &c::HttpHeader::name},
    Field{"value", &c::HttpHeader::value},
};

template <>
inline constexpr auto kFields<http::Signature> = std::tuple{
    Field{"region", &http::Signature::region},
    Field{"service", &http::Signature::service},
    Field{"key_id", &http::Signature::key_id},
    Field{"secret", &http::Signature::secret},
};

template <>
inline constexpr auto kFields<c::HttpRequest> = std::tuple{
    Field{"method", &c::HttpRequest::method},
    Field{"url", &c::HttpRequest::url},
    Field{"headers", &c::HttpRequest::headers},
    Field{"body", &c::HttpRequest::body},
    Field{"signature", &c::HttpRequest::signature},
    Field{"direct", &c::HttpRequest::direct},
    Field{"at_most_once", &c::HttpRequest::at_most_once},
    Field{"ca_file", &c::HttpRequest::ca_file},
    Field{"connect_timeout", &c::HttpRequest::connect_timeout},
};

template <>
inline constexpr auto kFields<c::HttpResponse> = std::tuple{
    Field{"status", &c::HttpResponse::status},
    Field{"headers", &c::HttpResponse::headers},
    Field{"unsent", &c::HttpResponse::unsent},
};

template <>
inline constexpr auto kFields<FakeProviderOptions> = std::tuple{
    Field{"seed", &FakeProviderOptions::seed},
    Field{"cluster", &FakeProviderOptions::cluster},
    Field{"boot_delay", &FakeProviderOptions::boot_delay},
    Field{"boot_jitter", &FakeProviderOptions::boot_jitter},
    Field{"listing_delay", &FakeProviderOptions::listing_delay},
    Field{"termination_delay", &FakeProviderOptions::termination_delay},
};

template <>
inline constexpr auto kFields<c::FakeSource> = std::tuple{
    Field{"catalog", &c::FakeSource::catalog},
    Field{"options", &c::FakeSource::options},
};

template <>
inline constexpr auto kFields<c::ProviderSource> = std::tuple{
    Field{"path", &c::ProviderSource::path},
    Field{"text", &c::ProviderSource::text},
    Field{"fake", &c::ProviderSource::fake},
};

template <>
inline constexpr auto kFields<c::LaunchOutcome> = std::tuple{
    Field{"code", &c::LaunchOutcome::code},
    Field{"message", &c::LaunchOutcome::message},
    Field{"result", &c::LaunchOutcome::result},
};

// As the message ConformanceRequest.
template <>
inline constexpr auto kFields<ConformanceRig> = std::tuple{
    Field{"node_classes", &ConformanceRig::node_classes},
    Field{"max_waits", &ConformanceRig::max_waits},
};

template <>
inline constexpr auto kFields<c::SoldOut> = std::tuple{
    Field{"offering", &c::SoldOut::offering},
    Field{"sold_out", &c::SoldOut::sold_out},
};

template <>
inline constexpr auto kFields<ConformanceFailure> = std::tuple{
    Field{"check", &ConformanceFailure::check},
    Field{"message", &ConformanceFailure::message},
};

template <>
inline constexpr auto kFields<c::ConformanceReport> = std::tuple{
    Field{"failures", &c::ConformanceReport::failures},
};

template <>
inline constexpr auto kFields<bootstrap::Fact> = std::tuple{
    Field{"text", &bootstrap::Fact::text},
    Field{"command", &bootstrap::Fact::command},
};

template <>
inline constexpr auto kFields<bootstrap::Node> = std::tuple{
    Field{"name", &bootstrap::Node::name},
    Field{"provider_id", &bootstrap::Node::provider_id},
    Field{"external_ip", &bootstrap::Node::external_ip},
    Field{"windows", &bootstrap::Node::windows},
    Field{"labels", &bootstrap::Node::labels},
    Field{"taints", &bootstrap::Node::taints},
    Field{"hugepages", &bootstrap::Node::hugepages},
    Field{"kubelet", &bootstrap::Node::kubelet},
    Field{"kubelet_extras", &bootstrap::Node::kubelet_extras},
    Field{"raid_local_disks", &bootstrap::Node::raid_local_disks},
    Field{"user_data", &bootstrap::Node::user_data},
    Field{"ticket", &bootstrap::Node::ticket},
    Field{"bottlerocket", &bootstrap::Node::bottlerocket},
};

template <>
inline constexpr auto kFields<c::BootDataRequest> = std::tuple{
    Field{"options", &c::BootDataRequest::options},
    Field{"node", &c::BootDataRequest::node},
};

template <>
inline constexpr auto kFields<c::SimulateRequest> = std::tuple{
    Field{"input", &c::SimulateRequest::input},
    Field{"scenario", &c::SimulateRequest::scenario},
};

template <>
inline constexpr auto kFields<SimulationSample> = std::tuple{
    Field{"at", &SimulationSample::at},
    Field{"machines", &SimulationSample::machines},
    Field{"running_pods", &SimulationSample::running_pods},
    Field{"pending_pods", &SimulationSample::pending_pods},
    Field{"price_nanos_per_hour", &SimulationSample::price_per_hour},
    Field{"cost_nanos", &SimulationSample::cost},
    Field{"launches", &SimulationSample::launches},
    Field{"evictions", &SimulationSample::evictions},
    Field{"lost_pods", &SimulationSample::lost_pods},
    Field{"booting_price_nanos_per_hour", &SimulationSample::booting_price_per_hour},
};

template <>
inline constexpr auto kFields<c::SimulationReply> = std::tuple{
    Field{"samples", &c::SimulationReply::samples},
    Field{"pods", &c::SimulationReply::pods},
    Field{"pending_median", &c::SimulationReply::pending_median},
    Field{"pending_p99", &c::SimulationReply::pending_p99},
    Field{"pending_max", &c::SimulationReply::pending_max},
    Field{"refused_placements", &c::SimulationReply::refused_placements},
    Field{"refused_evictions", &c::SimulationReply::refused_evictions},
    Field{"warnings", &c::SimulationReply::warnings},
    Field{"unserved_pods", &c::SimulationReply::unserved_pods},
};

}  // namespace stowage::proto
