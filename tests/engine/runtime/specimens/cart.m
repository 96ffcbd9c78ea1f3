// A class, a category and a protocol. It needs no headers.
@protocol Weighed
- (long)weight;
@end

__attribute__((objc_root_class))
@interface NSObject
+ (id)new;
@end

@interface NSString : NSObject
- (long)length;
@end

@interface Cart : NSObject <Weighed> {
    long total;
}
- (long)add:(NSString *)item count:(long)count;
+ (Cart *)empty;
@end

@implementation Cart
- (long)add:(NSString *)item count:(long)count {
    return total += [item length] * count;
}
- (long)weight {
    return total;
}
+ (Cart *)empty {
    return [self new];
}
@end

@implementation NSString (Shop)
- (long)price {
    return [self length] + 3;
}
@end

int main(int count, char **arguments) {
    Cart *cart = [Cart empty];
    [cart add:@"green tea" count:count];
    return (int)[cart weight];
}
