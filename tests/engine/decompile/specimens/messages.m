/* Objective-C with no headers. No test runs it. */
@interface Greeter
- (void)greet:(id)whom;
@end

void sends(Greeter *greeter) {
    [greeter greet:@"first"];
    [greeter greet:@"second"];
}
